"""Takes a lease over plain gRPC, prints what it got, and gives it back."""

import os
import sys
import uuid

import grpc
from paddock.leasing.v1 import lease_pb2, leasing_service_pb2, leasing_service_pb2_grpc


def main(resource_type):
    address = os.environ.get("PADDOCK_SERVER", "127.0.0.1:7400")
    # gRPC would send even a loopback call through $https_proxy.
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        leasing = leasing_service_pb2_grpc.LeasingServiceStub(channel)
        request = leasing_service_pb2.AcquireLeaseRequest(
            # Sent again after a broken connection, this id keeps the place in the queue.
            request_id=str(uuid.uuid4()),
            clauses=[lease_pb2.Clause(type=resource_type)],
            owner="python-example",
        )
        request.ttl.FromSeconds(60)

        # Each message but the last says where the request stands.
        for reply in leasing.AcquireLease(request):
            lease = reply.lease
            if lease.phase == lease_pb2.LEASE_PHASE_WAITING:
                print(f"position {lease.queue.position}: {lease.queue.blocker.message}", flush=True)

        try:
            # Longer work must call RenewLease within the TTL.
            print(f"holding {lease.resources[0].name} with token {lease.fencing_token}")
        finally:
            leasing.ReleaseLease(leasing_service_pb2.ReleaseLeaseRequest(id=lease.id))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: take_lease.py TYPE")
    try:
        main(sys.argv[1])
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
