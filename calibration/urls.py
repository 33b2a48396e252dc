from django.urls import path

from calibration.views import judges, questions, results

project_patterns = [
    path("judges", questions.overview, name="judges"),
    path("questions/new", questions.new_question, name="new-question"),
    path("questions/<int:question_id>", questions.question, name="question"),
    path("questions/<int:question_id>/label", questions.label, name="label"),
    path("questions/<int:question_id>/labels", questions.labels, name="labels"),
    path("questions/<int:question_id>/split", questions.split, name="split"),
    path("questions/<int:question_id>/judges/new", judges.new_version, name="new-judge"),
    path("judges/<int:version_id>", judges.version, name="judge"),
    path("judges/<int:version_id>/run", judges.run, name="run-judge"),
    path("results/<int:measurement_id>", results.measurement, name="measurement"),
    path("results/<int:measurement_id>/reveal", results.reveal, name="reveal"),
    path("results/<int:measurement_id>/disagreements", results.disagreements, name="disagreements"),
]
