"""The head offers no processor, so the task runs on the worker. A result this large comes back through both object stores."""

import ray


def work() -> tuple[str, bytes]:
    return ray.util.get_node_ip_address(), bytes(1_000_000)


ray.init()
address, data = ray.get(ray.remote(work).remote())
assert len(data) == 1_000_000
assert address != ray.util.get_node_ip_address(), "The task ran on the head."
