"""One of Paddock's services, as a process of its own."""

load("./sandbox.star", "FROM_SOURCE")

def service(name, port_base, env, flags=[], needs=[]):
    """Runs `paddock serve NAME` from source, and restarts it when its code changes."""
    admin_port = port_base + 2
    sources = ["services/%s/src" % name, "libs", "cli/src"]
    local_resource(
        name,
        serve_cmd=FROM_SOURCE + ["cli/src/main.ts", "serve", name, "--port-base", str(port_base)] + flags,
        serve_dir=config.main_dir,
        serve_env=env,
        deps=[os.path.join(config.main_dir, path) for path in sources],
        ignore=[os.path.join(config.main_dir, "**/*.test.ts")],
        readiness_probe=probe(
            period_secs=1,
            http_get=http_get_action(admin_port, host="127.0.0.1", path="/readyz"),
        ),
        resource_deps=["nats", "traces"] + needs,
        links=[link("http://127.0.0.1:%d/%s" % (admin_port, page), page) for page in ["readyz", "metrics"]],
        labels=["services"],
    )
