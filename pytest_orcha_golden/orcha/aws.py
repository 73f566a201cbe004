"""The bucket and the queues."""

import mimetypes
import os
import shlex
from collections.abc import Callable, Sequence
from typing import Any

import boto3
import botocore.session
from botocore import exceptions
from botocore.config import Config

from pytest_orcha_golden.errors import PipelineError, PipelineUnavailableError, Stage
from pytest_orcha_golden.files import MAX_FILE_BYTES
from pytest_orcha_golden.orcha.access import is_local_endpoint
from pytest_orcha_golden.orcha.ids import new_id
from pytest_orcha_golden.orcha.waiting import Outage, Patience
from pytest_orcha_golden.suite.spec import OrchaSettings

FOLDER = "documents/"

_KEYS_PER_DELETE = 1000
_CONNECTIONS = 16
_DUMMY_KEY = "test"
_KEYS_IN_FILES = ("shared-credentials-file", "config-file")
_KEYS_OF_THE_MACHINE = ("container-role", "iam-role")
_NO_SIGN_IN = (
    exceptions.SSOError,
    exceptions.TokenRetrievalError,
    exceptions.NoCredentialsError,
    exceptions.CredentialRetrievalError,
)
_EXPIRED = {
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidClientTokenId",
    "InvalidGrantException",
    "InvalidToken",
}
_BUSY = {
    "KmsThrottled",
    "RequestThrottled",
    "RequestTimeout",
    "SlowDown",
    "Throttling",
    "ThrottlingException",
}
_NO_QUEUE = {"AWS.SimpleQueueService.NonExistentQueue", "QueueDoesNotExist"}


class Refused(PipelineError):
    """AWS answered one request with an error."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message, Stage.SUBMIT)
        self.code = code


class Aws:
    def __init__(self, settings: OrchaSettings, patience: Patience) -> None:
        self._settings = settings
        self._patience = patience
        self._queue_urls: dict[str, str] = {}
        try:
            self.s3, self.sqs = _clients(settings)
        except (exceptions.BotoCoreError, ValueError) as error:
            raise self._explain(error, "AWS") from error

    def check_bucket(self) -> str:
        try:
            self.any_file(FOLDER)
        except Refused as error:
            # The keys are good and the bucket is there; nothing else here lists it.
            if error.code != "AccessDenied":
                raise
            return f"{self._settings.bucket} (it may not be listed, so access to its files is unchecked)"
        return self._settings.bucket

    def upload(self, key: str, content: bytes) -> None:
        kind = mimetypes.guess_type(key)[0] or "application/octet-stream"
        self._on_bucket(self.s3.put_object, Key=key, Body=content, ContentType=kind)

    def download(self, key: str) -> bytes:
        def read(**arguments: str) -> bytes:
            reply = self.s3.get_object(**arguments)
            with reply["Body"]:
                if reply["ContentLength"] > MAX_FILE_BYTES:
                    raise PipelineError(f"{key} is over the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
                return bytes(reply["Body"].read())

        content: bytes = self._on_bucket(read, Key=key)
        return content

    def exists(self, key: str) -> bool:
        try:
            self._on_bucket(self.s3.head_object, Key=key)
        except Refused as error:
            if error.code != "404":
                raise
            return False
        return True

    def any_file(self, prefix: str) -> bool:
        return bool(self._on_bucket(self.s3.list_objects_v2, Prefix=prefix, MaxKeys=1).get("Contents"))

    def delete(self, keys: Sequence[str]) -> None:
        failures = []
        for start in range(0, len(keys), _KEYS_PER_DELETE):
            objects = [{"Key": key} for key in keys[start : start + _KEYS_PER_DELETE]]
            reply = self._on_bucket(self.s3.delete_objects, Delete={"Objects": objects, "Quiet": True})
            failures += reply.get("Errors", [])
        if failures:
            first = failures[0]
            raise Refused(
                f"Bucket {self._settings.bucket} kept {len(failures)} of {len(keys)} files, such as "
                f"{first['Key']} ({first['Code']}). Check the permission s3:DeleteObject.",
                first["Code"],
            )

    def queue_url(self, queue: str) -> str:
        """`queue` is a name, or the URL of a queue in another account."""
        if queue not in self._queue_urls:
            if "://" in queue:
                self.on_queue(
                    queue, self.sqs.get_queue_attributes, QueueUrl=queue, AttributeNames=["QueueArn"]
                )
                self._queue_urls[queue] = queue
            else:
                self._queue_urls[queue] = self.on_queue(queue, self.sqs.get_queue_url, QueueName=queue)[
                    "QueueUrl"
                ]
        return self._queue_urls[queue]

    def send(self, queue: str, body: str) -> None:
        # A group of its own lets the message be worked on beside the others. The deduplication id is new,
        # or SQS would drop a second request for one document within five minutes.
        fifo = {"MessageGroupId": body, "MessageDeduplicationId": new_id()} if queue.endswith(".fifo") else {}
        self.on_queue(queue, self.sqs.send_message, QueueUrl=self.queue_url(queue), MessageBody=body, **fifo)

    def on_queue(self, queue: str, method: Callable[..., Any], **arguments: object) -> Any:
        return self._call(f"queue {queue}", method, arguments)

    def close(self) -> None:
        self.s3.close()
        self.sqs.close()

    def _on_bucket(self, method: Callable[..., Any], **arguments: object) -> Any:
        bucket = self._settings.bucket
        subject = f"file {arguments['Key']} in bucket {bucket}" if "Key" in arguments else f"bucket {bucket}"
        return self._call(subject, method, {"Bucket": bucket, **arguments})

    def _call(self, subject: str, method: Callable[..., Any], arguments: dict[str, object]) -> Any:
        def attempt() -> Any:
            try:
                return method(**arguments)
            except (exceptions.BotoCoreError, exceptions.ClientError) as error:
                raise self._explain(error, subject) from error

        return self._patience.retry(attempt)

    def _explain(self, error: Exception, subject: str) -> PipelineError:
        reply = error.response if isinstance(error, exceptions.ClientError) else {}
        code = reply.get("Error", {}).get("Code") or ""
        problem = f"Cannot use {subject}: {' '.join(str(error).split()).rstrip('.')}."
        if isinstance(error, _NO_SIGN_IN) or code in _EXPIRED:
            profile = self._settings.profile or os.environ.get("AWS_PROFILE")
            command = shlex.join(["aws", "sso", "login", *(("--profile", profile) if profile else ())])
            return PipelineUnavailableError(
                f"The AWS credentials are missing or have expired. Run: {command}"
            )
        if (
            isinstance(
                error,
                exceptions.ConnectionError | exceptions.HTTPClientError | exceptions.IncompleteReadError,
            )
            or reply.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
            or code in _BUSY
        ):
            where = self._settings.endpoint
            check = f"that {where} is running, and the pipeline's `endpoint`" if where else "the network"
            return Outage(f"{problem} Check {check}.")
        if code == "NoSuchBucket":
            return PipelineUnavailableError(
                f"There is no bucket {self._settings.bucket}. Create it, or correct the pipeline's `bucket`."
            )
        if code in _NO_QUEUE:
            return PipelineUnavailableError(
                f"There is no {subject} in region {self.sqs.meta.region_name}. Create it, or correct the "
                "pipeline's `region`, `ingestion-queue` or `matching-queue`."
            )
        if code == "NoSuchKey":
            return Refused(f"There is no {subject}. Fetch the document again.", code)
        if code:
            return Refused(f"{problem} Check the pipeline's `profile` and its permissions.", code)
        return PipelineUnavailableError(f"{problem} Check the pipeline's `bucket`, `region` and `profile`.")


def _clients(settings: OrchaSettings) -> tuple[Any, Any]:
    # Patience does the retrying, as it can be cut short when the run ends.
    config = Config(
        connect_timeout=3,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 1},
        max_pool_connections=_CONNECTIONS,
    )
    region = settings.region or os.environ.get("AWS_REGION")
    if settings.endpoint:
        config = config.merge(
            Config(s3={"addressing_style": "path"}, request_checksum_calculation="when_required")
        )
    if is_local_endpoint(settings.endpoint):
        session = _local_session(settings.profile)
        region = region or session.region_name or "us-east-1"
        # The defaults mode "auto" would ask the instance metadata service.
        config = config.merge(
            Config(proxies={}, defaults_mode="legacy", use_fips_endpoint=False, use_dualstack_endpoint=False)
        )
    else:
        session = _usual_session(settings)
    s3, sqs = (
        session.client(service, endpoint_url=settings.endpoint, region_name=region, config=config)
        for service in ("s3", "sqs")
    )
    return s3, sqs


def _local_session(profile: str | None) -> Any:
    """A profile's stored keys or dummy ones: the rest of boto3's chain ends at the metadata address."""
    nothing = (None, None, os.devnull, None)
    unconfigured = {"profile": (None, None, None, None), "config_file": nothing, "credentials_file": nothing}
    core = botocore.session.Session(None if profile else unconfigured, profile=profile)
    _limit_keys(core, lambda method: method in _KEYS_IN_FILES)
    return boto3.Session(botocore_session=core)


def _usual_session(settings: OrchaSettings) -> Any:
    """AWS_ENDPOINT_URL or the profile may still lead to this machine. An unsigned client shows where to."""
    core = botocore.session.Session(profile=settings.profile)
    unsigned = Config(signature_version=botocore.UNSIGNED, defaults_mode="legacy")
    probe = core.create_client("s3", "us-east-1", endpoint_url=settings.endpoint, config=unsigned)
    if is_local_endpoint(probe.meta.endpoint_url):
        core.set_config_variable("defaults_mode", "legacy")
        _limit_keys(core, lambda method: method not in _KEYS_OF_THE_MACHINE)
    return boto3.Session(botocore_session=core)


def _limit_keys(core: Any, is_allowed: Callable[[str], bool]) -> None:
    chain = core.get_component("credential_provider")
    chain.providers = [provider for provider in chain.providers if is_allowed(provider.METHOD)]
    if core.get_credentials() is None:
        core.set_credentials(_DUMMY_KEY, _DUMMY_KEY)
