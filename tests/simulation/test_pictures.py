from xml.etree import ElementTree

from floorwalker.simulation import SimulatedShop
from floorwalker.simulation.assortment import TYPES
from floorwalker.simulation.pictures import picture, with_pictures


def test_every_product_has_a_picture_of_its_own_type_and_colour():
    catalog = with_pictures(SimulatedShop().catalog, "")
    drawn = {name: picture(name) for name in catalog["image"]}
    assert all(len(ElementTree.fromstring(svg)) > 2 for svg in drawn.values())
    assert len(set(drawn.values())) == len(drawn) > len(TYPES)
    red_shoes = catalog.filter(color="Red", category="Clothing > Shoes > Running Shoes")
    assert set(red_shoes["image"]) == {"red-running-shoes.svg"}


def test_an_unknown_name_has_none():
    assert picture("red-<script>.svg") is None
