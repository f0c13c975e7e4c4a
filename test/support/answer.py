import json, os, sys, traceback


def answer(*functions):
    """Answers each line of JSON, which has a function's name and its arguments, with a line of JSON."""
    named = {function.__name__: function for function in functions}
    # Spark's JVM writes to standard output too.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            reply = {"result": named[name](*arguments)}
        except Exception:
            reply = {"error": traceback.format_exc()[-3000:]}
        print(json.dumps(reply, default=str), file=answers, flush=True)
