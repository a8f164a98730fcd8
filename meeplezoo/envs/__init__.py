"""The games, one folder each, and the PettingZoo environment that runs any of them."""

from meeplezoo.envs.basilica import defaults as basilica_defaults
from meeplezoo.envs.istanbul import defaults as istanbul_defaults

#: For the command line's help, which must not wait for the rules to load.
DEFAULTS = {"basilica": basilica_defaults, "istanbul": istanbul_defaults}
