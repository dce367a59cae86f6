"""The image and the chart, on a cluster. Tilt refuses a context that does not look local."""

load("./buttons.star", "test_buttons")

def deploy_chart(port_base, values_files):
    chart = os.path.join(config.main_dir, "deploy", "helm", "paddock")
    script = ["sh", os.path.join(config.main_dir, "tilt", "release.sh")]
    values_files = [os.path.join(config.main_dir, path) for path in values_files]

    docker_build("paddock", config.main_dir)

    # Not helm(), which only renders: the chart would make a new key and certificate at each change.
    k8s_custom_deploy(
        "paddock",
        apply_cmd=script + ["apply", chart] + ["--values=" + path for path in values_files],
        delete_cmd=script + ["delete"],
        deps=[chart] + values_files,
        image_deps=["paddock"],
    )
    k8s_resource(
        "paddock",
        # Or the ports could be forwarded to NATS' pod.
        discovery_strategy="selectors-only",
        extra_pod_selectors=[{"app.kubernetes.io/instance": "paddock", "app.kubernetes.io/component": "server"}],
        port_forwards=[port_forward(port_base + offset, 7400 + offset) for offset in [0, 1, 2, 3]],
        links=[link("https://localhost:%d" % (port_base + 3), "console")],
        labels=["services"],
    )
    test_buttons()
