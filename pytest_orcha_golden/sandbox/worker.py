"""The process that plays Orcha's part: it takes ids from the queues, and writes results to the database.

It sees a document's bytes and its tenant's rows, and never a manifest, a golden or a file's name.
"""

import os
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import partial

import msgspec

from pytest_orcha_golden.orcha.aws import Aws
from pytest_orcha_golden.orcha.database import Row, Transaction, as_json
from pytest_orcha_golden.orcha.datasets import Datasets
from pytest_orcha_golden.orcha.ids import canonical
from pytest_orcha_golden.orcha.waiting import Patience, in_background
from pytest_orcha_golden.sandbox import reference
from pytest_orcha_golden.sandbox.behaviour import FAIL, HANG, NO_MATCH, Behaviour
from pytest_orcha_golden.sandbox.database import open_database
from pytest_orcha_golden.sandbox.services import Address

_MATCH_SCORE = 0.70
_BATCH = 10
_LONG_POLL_SECONDS = 1
# Lets messages gather, as every call to moto costs as much as reading a document.
_PAUSE_SECONDS = 0.05
_THREADS = 3

Finish = Callable[[], object]


class Worker:
    def __init__(self, address: Address) -> None:
        self._settings = address.settings()
        self._aws = Aws(self._settings, Patience(120))
        self._database = open_database(address, Patience(120), _THREADS)
        self._threads = ThreadPoolExecutor(_THREADS)

    def set_up(self) -> None:
        schema = in_background(partial(self._database.run, "create_schema"))
        self._aws.s3.create_bucket(Bucket=self._settings.bucket)
        for queue in (self._settings.ingestion_queue, self._settings.matching_queue):
            self._aws.sqs.create_queue(QueueName=queue)
        schema.result()

    def serve(self) -> None:
        loops = [
            in_background(
                partial(self._listen, self._settings.ingestion_queue, "claim_ingestions", self._ingest)
            ),
            in_background(
                partial(self._listen, self._settings.matching_queue, "claim_matching", self._match)
            ),
        ]
        wait(loops, return_when=FIRST_COMPLETED).done.pop().result()

    def _listen(self, queue: str, claim: str, work: Callable[[Row, Behaviour], Finish]) -> None:
        sqs, call = self._aws.sqs, partial(self._aws.on_queue, queue, QueueUrl=self._aws.queue_url(queue))
        while True:
            reply = call(sqs.receive_message, MaxNumberOfMessages=_BATCH, WaitTimeSeconds=_LONG_POLL_SECONDS)
            if not (messages := reply.get("Messages")):
                continue
            received = time.monotonic()
            ids = list(filter(None, (canonical(message["Body"]) for message in messages)))
            for row in self._database.run(claim, ids=ids):
                self._threads.submit(_work_on, row, work, received)
            # A message that fails to be deleted comes again, and then finds nothing to claim.
            handles = [
                {"Id": str(n), "ReceiptHandle": message["ReceiptHandle"]}
                for n, message in enumerate(messages)
            ]
            call(sqs.delete_message_batch, Entries=handles)
            if len(messages) < _BATCH:
                time.sleep(_PAUSE_SECONDS)

    def _ingest(self, row: Row, behaviour: Behaviour) -> Finish:
        write = partial(self._database.run, id=row["id"], commit=behaviour.commit_sha)
        if HANG in behaviour.faults:
            return lambda: None
        if FAIL in behaviour.faults:
            return partial(write, "fail_ingestion", error=f"the sandbox's fault {FAIL!r} is switched on.")
        try:
            datasets = self._database.transact(
                lambda transaction: Datasets.read(transaction, row["tenant_id"])
            )
            accounts, cost_centers, partners = msgspec.to_builtins(datasets.master_data()).values()
            content = self._aws.download(row["file_path"])
            data = reference.ingest(
                content, tenant=row["tenant"], accounts=accounts, cost_centers=cost_centers, partners=partners
            )
            rng = random.Random()
            for fault in behaviour.faults:
                if fault in reference.DATA_FAULTS:
                    data = reference.apply_fault(data, fault, accounts=accounts, rng=rng)
            if behaviour.noise:
                data = reference.add_noise(data, rng)
        except Exception as error:
            return partial(
                write, "fail_ingestion", error=str(error).replace("\0", "") or type(error).__name__
            )
        kind = data.get("document-type")
        return partial(
            write, "complete_ingestion", document_id=row["document_id"], type=kind, data=as_json(data)
        )

    def _match(self, row: Row, behaviour: Behaviour) -> Finish:
        def write_edges(transaction: Transaction) -> None:
            rows = transaction.run("documents_of_tenant", tenant_id=row["tenant_id"])
            documents = {document["id"]: document["structured_data"] for document in rows}
            if row["id"] in documents and NO_MATCH not in behaviour.faults:
                for other in sorted(documents.keys() - {row["id"]}):
                    a, b = sorted((row["id"], other))
                    if (score := reference.match_score(documents[a], documents[b])) >= _MATCH_SCORE:
                        transaction.run("insert_edge", a=a, b=b, score=score)

        def finish() -> None:
            status = "failed"
            try:
                self._database.transact(write_edges)
                status = "completed"
            finally:
                self._database.run("finish_matching", id=row["id"], status=status)

        return finish


def _work_on(row: Row, work: Callable[[Row, Behaviour], Finish], received: float) -> None:
    """The work is done during the latency, and no thread of the pool waits it out."""
    behaviour = msgspec.convert(row["behaviour"], Behaviour)
    finish = work(row, behaviour)
    threading.Timer(received + behaviour.latency - time.monotonic(), finish).start()


def main() -> None:
    address = Address(*sys.argv[1:])
    worker = Worker(address)
    worker.set_up()
    print(as_json(address), flush=True)
    try:
        worker.serve()
    finally:
        traceback.print_exc()
        os._exit(1)  # without waiting for the timers


if __name__ == "__main__":
    main()
