from django.core.wsgi import get_wsgi_application

from core.shell import set_theirs_aside

set_theirs_aside()
application = get_wsgi_application()

from firstfault.worker import start_embedded_worker  # noqa: E402  (needs Django set up)

start_embedded_worker(adopt=True)
