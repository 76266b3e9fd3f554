"""A barrier stage runs its two tasks at once, and so on both executors. One of them then fetches the other's part."""

import os

from pyspark import SparkContext

context = SparkContext()
parts = context.parallelize(range(2), 2).barrier().mapPartitions(lambda _: [("hosts", os.uname().nodename)])
[(_, hosts)] = parts.groupByKey(1).mapValues(set).collect()
context.stop()
assert len(hosts) == 2, f"The shuffle joined the parts of {hosts}, and not of two executors."
