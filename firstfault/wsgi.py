import os

from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "firstfault.settings"
application = get_wsgi_application()

from firstfault.worker import start_embedded_worker  # noqa: E402  (needs Django set up)

start_embedded_worker(adopt=True)
