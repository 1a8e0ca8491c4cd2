"""A seeded, simulated shop whose true click and purchase probabilities are known."""

from floorwalker.simulation.shop import SimulatedLog, SimulatedShop

__all__ = ["SimulatedLog", "SimulatedShop"]
