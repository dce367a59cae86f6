"""Commands that run when their button is pressed, and never by themselves."""

def button(name, command, env={}, needs=[]):
    local_resource(
        name,
        cmd=command,
        dir=config.main_dir,
        env=env,
        auto_init=False,
        trigger_mode=TRIGGER_MODE_MANUAL,
        allow_parallel=True,
        resource_deps=needs,
        labels=["buttons"],
    )

def test_buttons():
    button("unit-tests", ["npm", "run", "test:unit"])
    button("all-tests", ["npm", "test"])
