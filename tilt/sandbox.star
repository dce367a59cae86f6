"""What the services need around them: packages, NATS, a trace viewer and a cluster."""

FROM_SOURCE = ["node", "--import", "tsx"]
PADDOCK = FROM_SOURCE + ["cli/src/main.ts"]
PART = FROM_SOURCE + ["scripts/sandbox-part.ts"]

def sandbox(port_base, data_dir):
    """Declares them on the ports that `paddock dev` uses, and returns a service's environment."""
    nats_port, traces_port, cluster_port = port_base + 4, port_base + 5, port_base + 6
    traces_url = "http://127.0.0.1:%d" % traces_port

    local_resource(
        "packages",
        cmd=["node", "scripts/build.js", "--install-only"],
        dir=config.main_dir,
        deps=[os.path.join(config.main_dir, "package-lock.json")],
        labels=["sandbox"],
    )
    _server("nats", nats_port, data_dir)
    _server("traces", traces_port, data_dir, links=[link(traces_url + "/traces", "traces")])

    # The API server answers before the sample fleet is in it, so the port after etcd's says when.
    _server("cluster", cluster_port, data_dir, ready_port=cluster_port + 3)

    return {
        "PADDOCK_DATA_DIR": data_dir,
        "PADDOCK_DATABASE_URL": "",
        "PADDOCK_KUBECONFIG": os.path.join(data_dir, "cluster", "kubeconfig"),
        "PADDOCK_LOG_FORMAT": "text",
        "PADDOCK_NATS_URL": "nats://127.0.0.1:%d" % nats_port,
        "OTEL_EXPORTER_OTLP_ENDPOINT": traces_url,
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_BSP_SCHEDULE_DELAY": "200",
    }

def sample_teams(quota_port, data_dir):
    local_resource(
        "teams",
        cmd=PART + ["teams", str(quota_port), data_dir],
        dir=config.main_dir,
        resource_deps=["quota"],
        labels=["sandbox"],
    )

def _server(name, port, data_dir, ready_port=None, links=[]):
    local_resource(
        name,
        serve_cmd=PART + [name, str(port), data_dir],
        serve_dir=config.main_dir,
        readiness_probe=probe(period_secs=1, tcp_socket=tcp_socket_action(ready_port or port, host="127.0.0.1")),
        resource_deps=["packages"],
        links=links,
        labels=["sandbox"],
    )
