"""HTML from a package's templates. Everything put into one is escaped unless it is marked safe."""

from typing import Any


def fill_template(package: str, name: str, /, **values: Any) -> str:
    import jinja2  # Here, because it is slow to load and few commands need it.

    loaders = [jinja2.PackageLoader(package), jinja2.PackageLoader("meeplezoo.render")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name).render(values)
