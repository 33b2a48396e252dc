from django.urls import include, path

from annotate import urls as annotate
from calibration import urls as calibration
from core import urls as core
from evals import urls as evals
from firstfault.api import urls as api
from firstfault.views import (
    exports,
    oversight,
    projects,
    samples,
    sources,
    tokens,
    traces,
    uploads,
)
from production import urls as production
from taxonomy import urls as taxonomy

project_patterns = [
    path("", projects.home, name="home"),
    path("traces", traces.trace_list, name="traces"),
    path("traces/<int:trace_id>", traces.trace, name="trace"),
    path("traces/<int:trace_id>/erase", oversight.erase_trace, name="erase-trace"),
    path("traces/crashes", traces.crashes, name="crashes"),
    path("samples", samples.samples, name="samples"),
    path("samples/new", samples.new_sample, name="new-sample"),
    path("samples/<int:sample_id>", samples.sample, name="sample"),
    path("import", uploads.import_page, name="import"),
    path("import/uploads/<int:upload_id>", uploads.upload, name="upload"),
    path("import/uploads/<int:upload_id>/cancel", uploads.cancel_upload, name="cancel-upload"),
    path("import/<int:import_id>/undo", uploads.undo, name="undo-import"),
    path("import/sources", sources.new_source, name="new-source"),
    path("import/sources/<int:source_id>/fetch", sources.fetch, name="fetch-source"),
    path("import/sources/<int:source_id>/schedule", sources.reschedule, name="reschedule-source"),
    path("import/sources/<int:source_id>/write-back", sources.write_back, name="write-back"),
    path("import/sources/<int:source_id>/remove", sources.remove, name="remove-source"),
    path("export", exports.export_page, name="export"),
    path("export/<slug:what>.<slug:format>", exports.download, name="download"),
    path("tokens", tokens.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke", tokens.revoke, name="revoke-token"),
    path("audit", oversight.audit, name="audit"),
    path("erase", oversight.erase_project, name="erase-project"),
    *annotate.project_patterns,
    *taxonomy.project_patterns,
    *calibration.project_patterns,
    *evals.project_patterns,
    *production.project_patterns,
    *core.project_patterns,
]

urlpatterns = [
    path("", projects.start, name="start"),
    path("healthz", projects.health, name="health"),
    path("projects", projects.projects, name="projects"),
    path("projects/demo", projects.demo, name="demo"),
    path("p/<slug:project>/", include(project_patterns)),
    *core.urlpatterns,
    *api.urlpatterns,
]
handler500 = "core.web.server_error"
