from django.urls import path

from boards.views import board, datasets, home, jobs, upload

urlpatterns = [
    path("", home.home, name="home"),
    path("boards/", home.all_boards, name="boards"),
    path("boards/<str:slug>/", board.ranking, name="board"),
    path("boards/<str:slug>/tasks/", board.tasks, name="board-tasks"),
    path("datasets/", datasets.all_datasets, name="datasets"),
    path("datasets/<str:slug>/", datasets.dataset, name="dataset"),
    path("jobs/<str:job_id>/", jobs.job, name="job"),
    path("entries/<int:entry_id>/", jobs.entry, name="entry"),
    path("entries/<int:entry_id>/trials/<str:key>/", jobs.trial, name="trial"),
    path("upload/", upload.upload, name="upload"),
    path("uploads/<uuid:upload_id>/", upload.status, name="upload-status"),
]
