from django.urls import path

from boards.api import account, check_ins, compare, identify, jobs, read_only, results, runs, snapshots, tasks, uploads

app_name = "api"
urlpatterns = [
    path("schema", read_only.Schema.as_view(), name="schema"),
    path("uploads", uploads.Uploads.as_view(), name="uploads"),
    path("uploads/<uuid:id>", uploads.UploadStatus.as_view(), name="upload"),
    path("identify", identify.Identify.as_view(), name="identify"),
    path("check-ins", check_ins.CheckIns.as_view(), name="check-ins"),
    path("check-ins/<str:job_id>/plan", runs.Plan.as_view(), name="plan"),
    path("check-ins/<str:job_id>/receipts", runs.Receipts.as_view(), name="receipts"),
    path("account", account.Account.as_view(), name="account"),
    path("boards", read_only.Boards.as_view(), name="boards"),
    path("boards/<str:slug>", read_only.BoardDetail.as_view(), name="board"),
    path("boards/<str:slug>/entries", read_only.BoardEntries.as_view(), name="board-entries"),
    path("boards/<str:slug>/covering", read_only.BoardCovering.as_view(), name="board-covering"),
    path("boards/<str:slug>/snapshots", snapshots.BoardSnapshots.as_view(), name="board-snapshots"),
    path("snapshots/<str:id>", snapshots.SnapshotDetail.as_view(), name="snapshot"),
    path("compare", compare.Compare.as_view(), name="compare"),
    path("datasets", read_only.Datasets.as_view(), name="datasets"),
    path("datasets/<str:slug>", read_only.DatasetDetail.as_view(), name="dataset"),
    path("datasets/<str:slug>/tasks", tasks.DatasetTasks.as_view(), name="dataset-tasks"),
    path("jobs", jobs.OwnJobs.as_view(), name="jobs"),
    path("jobs/<str:id>", jobs.JobDetail.as_view(), name="job"),
    path("entries/<int:id>", read_only.EntryDetail.as_view(), name="entry"),
    path("entries/<int:id>/trials", read_only.EntryTrials.as_view(), name="entry-trials"),
    path("entries/<int:id>/progress", results.EntryProgress.as_view(), name="entry-progress"),
    path("entries/<int:id>/failures", results.EntryFailures.as_view(), name="entry-failures"),
    path("entries/<int:id>/search", results.EntrySearch.as_view(), name="entry-search"),
]
