"""The same reviews, sent through Celery on Redis. It needs the extra `cluster`.

Celery carries an order to a worker, and acknowledges it when the work is done. Beside that, in Redis:

    workers          each worker's ceiling and cores, with a key that expires if it stops renewing it
    wanted:JOB       kept alive by the sender. Without it, a worker drops the job or stops it
    lease:JOB        kept alive by the worker. Without it, the sender sends the order again, as a new job
    mail:NAME        answers and output on their way to a sender, and typed input on its way to a worker

So Redis may lose anything at any time, and a sender takes one answer for each order.
"""
