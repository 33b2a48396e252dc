from django.urls import path

from calibration.views import judges, questions, results, workbench

project_patterns = [
    path("judges", questions.overview, name="judges"),
    path("questions/new", questions.new_question, name="new-question"),
    path("questions/<int:question_id>", questions.question, name="question"),
    path("questions/<int:question_id>/label", questions.label, name="label"),
    path("questions/<int:question_id>/labels", questions.labels, name="labels"),
    path("questions/<int:question_id>/split", questions.split, name="split"),
    path("questions/<int:question_id>/judges/new", workbench.new_version, name="new-judge"),
    path("questions/<int:question_id>/judges/try", workbench.try_draft, name="try-draft"),
    path("judges/trials/<int:job_id>", workbench.trial, name="trial"),
    path("judges/<int:version_id>", judges.version, name="judge"),
    path("judges/<int:version_id>/run", judges.run, name="run-judge"),
    path("judges/<int:version_id>/suggest", judges.suggest, name="suggest-version"),
    path("judges/<int:version_id>/sent/<int:verdict_id>", judges.sent, name="sent"),
    path("results/<int:measurement_id>", results.measurement, name="measurement"),
    path("results/<int:measurement_id>/reveal", results.reveal, name="reveal"),
    path("results/<int:measurement_id>/disagreements", results.disagreements, name="disagreements"),
]
