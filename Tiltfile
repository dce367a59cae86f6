# The development loop: `tilt up`, or `tilt ci` to check that everything starts.
# By default each part is a local process that runs from source, so nothing needs Docker.

load("./tilt/image.star", "deploy_chart")
load("./tilt/local.star", "run_locally")

config.define_bool("image", usage="build the image, and deploy the chart to kubectl's current context")
config.define_string_list("values", usage="with --image, a file of values for the chart")
config.define_string("port-base", usage="the first port to use (default: 7400)")
config.define_string("data-dir", usage="where local processes keep their state (default: .paddock/tilt)")
settings = config.parse()
port_base = int(settings.get("port-base", "7400"))

if settings.get("image", False):
    deploy_chart(port_base, settings.get("values", []))
else:
    run_locally(port_base, os.path.abspath(settings.get("data-dir", ".paddock/tilt")))
