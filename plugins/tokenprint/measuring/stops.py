"""The ways in which measuring one model ends early."""


class Stopped(Exception):
    """No more can be asked of this model. The message is safe to record."""


class NotMeasured(Stopped):
    """The cause is on our side, such as a spent budget. It says nothing about the model, so no run is kept."""
