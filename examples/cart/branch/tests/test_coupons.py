from cart import total


def test_a_coupon_comes_off_the_total():
    assert total([(1000, 2)], coupon="WELCOME") == 1999
