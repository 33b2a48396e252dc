from django.urls import path

from taxonomy import views

project_patterns = [
    path("modes", views.board, name="modes"),
    path("modes/FM-<int:number>", views.mode, name="mode"),
    path("modes/FM-<int:number>/merge", views.merge, name="merge-mode"),
    path("modes/FM-<int:number>/discard", views.discard, name="discard-mode"),
    path("modes/move", views.move, name="move-notes"),
    path("modes/undo/<int:change_id>", views.undo, name="undo-change"),
    path("modes/groups", views.suggest, name="suggest-groups"),
    path("modes/groups/accept", views.accept_all, name="accept-groups"),
    path("modes/groups/<int:group_id>", views.decide_on_group, name="decide-on-group"),
]
