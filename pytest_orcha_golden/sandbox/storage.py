"""The process that serves S3 and SQS with moto, on a loopback socket that it inherits."""

import gc
import logging
import os
import sys


def main() -> None:
    # Without this, any web page open in the user's browser could read the bucket.
    os.environ["MOTO_DISABLE_GLOBAL_CORS"] = "true"
    gc.disable()  # collecting during the imports only slows the start
    from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    application = DomainDispatcherApplication(create_backend_app)
    for service in ("s3", "sqs"):
        application.app_instances[service] = create_backend_app(service)
    gc.freeze()
    gc.enable()
    make_server("127.0.0.1", 0, application, threaded=True, fd=int(sys.argv[1])).serve_forever()


if __name__ == "__main__":
    main()
