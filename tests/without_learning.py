"""`pytest --without-learning` shows that the tests of learning fail for an untrained agent."""


def switch_learning_off():
    """In torch's optimisers, which other libraries use, and in ours."""
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    from meeplezoo.train.optimizers import Updater

    def stand_still(optimizer, *_):
        for group in optimizer.param_groups:
            group["lr"] = 0.0

    register_optimizer_step_pre_hook(stand_still)
    Updater.learning_rate = lambda *_: 0.0
