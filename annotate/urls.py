from django.urls import path

from annotate import views

project_patterns = [
    path("read", views.read, name="read"),
    path("read/rounds", views.rounds, name="rounds"),
]
