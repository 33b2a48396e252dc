from django.urls import include, path

from annotate import urls as annotate
from calibration import urls as calibration
from core import urls as core
from firstfault.views import projects, traces, transfer
from taxonomy import urls as taxonomy

project_patterns = [
    path("", projects.home, name="home"),
    path("traces", traces.trace_list, name="traces"),
    path("traces/<int:trace_id>", traces.trace, name="trace"),
    path("samples/new", traces.trace_list, name="new-sample"),
    path("import", transfer.import_page, name="import"),
    path("import/postgres", transfer.import_postgres, name="import-postgres"),
    path("import/reviews", transfer.import_reviews, name="import-reviews"),
    path("export", transfer.export_page, name="export"),
    path("export/<slug:what>.<slug:format>", transfer.download, name="download"),
    *annotate.project_patterns,
    *taxonomy.project_patterns,
    *calibration.project_patterns,
    *core.project_patterns,
]

urlpatterns = [
    path("", projects.start, name="start"),
    path("healthz", projects.health, name="health"),
    path("projects", projects.projects, name="projects"),
    path("projects/demo", projects.demo, name="demo"),
    path("p/<slug:project>/", include(project_patterns)),
    *core.urlpatterns,
]
