"""A Ray cluster of two nodes on loopback, with one CPU each. It prints its address, and stops when its input ends."""

import sys

from ray.cluster_utils import Cluster

from floorwalker.build.ray.cluster import private

with private():
    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(include_dashboard=False, no_monitor=True)
    cluster.wait_for_nodes()
    print(cluster.address, flush=True)
    sys.stdin.read()
    cluster.shutdown()
