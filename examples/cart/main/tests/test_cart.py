from cart import total


def test_a_small_order_pays_for_shipping():
    assert total([(1000, 2)]) == 2499


def test_shipping_is_free_from_fifty():
    assert total([(2500, 2)]) == 5000
