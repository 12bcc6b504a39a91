from django.urls import path

from boards.api import before, jobs, reading, uploading

app_name = "api"
urlpatterns = [
    path("schema", reading.Schema.as_view(), name="schema"),
    path("uploads", uploading.Uploads.as_view(), name="uploads"),
    path("uploads/<uuid:id>", uploading.UploadStatus.as_view(), name="upload"),
    path("identify", before.Identify.as_view(), name="identify"),
    path("check-ins", before.CheckIns.as_view(), name="check-ins"),
    path("boards", reading.Boards.as_view(), name="boards"),
    path("boards/<str:slug>", reading.BoardDetail.as_view(), name="board"),
    path("boards/<str:slug>/entries", reading.BoardEntries.as_view(), name="board-entries"),
    path("datasets", reading.Datasets.as_view(), name="datasets"),
    path("datasets/<str:slug>", reading.DatasetDetail.as_view(), name="dataset"),
    path("jobs/<str:id>", jobs.JobDetail.as_view(), name="job"),
    path("entries/<int:id>", reading.EntryDetail.as_view(), name="entry"),
    path("entries/<int:id>/trials", reading.EntryTrials.as_view(), name="entry-trials"),
]
