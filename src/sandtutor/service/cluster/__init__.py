"""Handles review requests on other machines, through Celery on Redis. It needs the extra `cluster`.

A ClusterReviewer (reviewer.py) sends a request as a Celery task, and a Worker (worker.py) handles it in its
own sandbox. Each attempt at a request is one task, with a new id. Celery routes it, acknowledges it late,
requeues it when its worker is stopped, and brings back its progress and its answer.

What Celery cannot do, we do with keys of our own in Redis. Each has a prefix `sandtutor:`, and all but the
first expire within seconds:

    workers         the names of the workers
    worker:NAME     a worker's WorkerInfo, renewed by that worker
    wanted:TASK     renewed by the reviewer. Without it, a worker drops the task or stops it
    lease:TASK      renewed by the worker. Without it, the reviewer sends the request again
    input:NAME      what learners have typed, on its way to that worker

So Redis may lose anything at any time, and a reviewer still takes exactly one answer for each request.
Beside each mechanism of ours, a comment names the test in tests/service/test_celery_limits.py that shows
Celery's own falling short.
"""
