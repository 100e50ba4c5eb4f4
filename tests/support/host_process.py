"""A script that runs programs for `machines.Host`: it reads a JSON request a line, and prints each review."""

import json
import sys

from sandtutor import Policy, Runner, SandboxError, SandtutorError, Tutor

runners = {}
try:
    for line in sys.stdin:
        request = json.loads(line)
        key = json.dumps(request["policy"])
        try:
            if key not in runners:
                runners[key] = Runner(Policy(**request["policy"]))
            review = Tutor(runners[key]).review(request["code"], stdin=request["stdin"])
            answer = {**review.result.to_dict(), "feedback": review.feedback.to_dict()}
        except SandtutorError as error:
            answer = {
                "raised": "SandboxError" if isinstance(error, SandboxError) else "other",
                "message": str(error),
            }
        print(json.dumps(answer), flush=True)
finally:
    for runner in runners.values():
        runner.close()
