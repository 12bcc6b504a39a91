from django.urls import path

from boards.views import board, checklist, datasets, home, jobs, likeness, moderation, upload

urlpatterns = [
    path("", home.home, name="home"),
    path("boards/", home.all_boards, name="boards"),
    path("boards/<str:slug>/", board.ranking, name="board"),
    path("boards/<str:slug>/tasks/", board.tasks, name="board-tasks"),
    path("boards/<str:slug>/likeness/", likeness.likeness, name="board-likeness"),
    path("boards/<str:slug>/review/", likeness.start_review, name="board-review"),
    path("datasets/", datasets.all_datasets, name="datasets"),
    path("datasets/<str:slug>/", datasets.dataset, name="dataset"),
    path("datasets/<str:slug>/checklist/", checklist.review, name="checklist"),
    path("datasets/<str:slug>/checklist/<int:version>/", checklist.review, name="checklist-version"),
    path("datasets/<str:slug>/checklist/edit/", checklist.edit, name="checklist-edit"),
    path("jobs/<str:job_id>/", jobs.job, name="job"),
    path("entries/<int:entry_id>/", jobs.entry, name="entry"),
    path("entries/<int:entry_id>/trials/<str:key>/", jobs.trial, name="trial"),
    path("upload/", upload.upload, name="upload"),
    path("uploads/<uuid:upload_id>/", upload.status, name="upload-status"),
    path("report/", moderation.report, name="report"),
    path("moderation/", moderation.log, name="moderation-log"),
    path("moderation/queue/", moderation.queue, name="moderation-queue"),
    path("moderation/decide/", moderation.decide, name="decide"),
    path("moderation/<int:decision_id>/", moderation.decision, name="decision"),
    path("moderation/<int:decision_id>/undo/", moderation.undo, name="decision-undo"),
]
