"""One of Paddock's services, as a process of its own."""

load("./sandbox.star", "PADDOCK")

def service(name, port_base, env, flags=[], pages={}):
    """Runs `paddock serve NAME` from source, and restarts it when its code changes.

    Each of `pages` is a link's title, with its port's offset and its path.
    """
    sources = ["services/" + name, "libs", "cli/src"]
    pages = dict(pages, readyz=(2, "readyz"), metrics=(2, "metrics"))
    local_resource(
        name,
        serve_cmd=PADDOCK + ["serve", name, "--port-base", str(port_base)] + flags,
        serve_dir=config.main_dir,
        serve_env=env,
        deps=[os.path.join(config.main_dir, path) for path in sources],
        ignore=[os.path.join(config.main_dir, "**/*.test.ts")],
        readiness_probe=probe(
            period_secs=1,
            http_get=http_get_action(port_base + 2, host="127.0.0.1", path="/readyz"),
        ),
        resource_deps=["nats", "traces", "cluster"],
        links=[
            link("http://127.0.0.1:%d/%s" % (port_base + offset, path), title)
            for title, (offset, path) in pages.items()
        ],
        labels=["services"],
    )
