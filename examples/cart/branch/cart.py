"""Prices are in cents."""

FREE_SHIPPING_FROM = 5000
SHIPPING = 499
COUPONS = {"WELCOME": 500}


def subtotal(items):
    return sum(price * quantity for price, quantity in items)


def shipping(amount):
    return 0 if amount > FREE_SHIPPING_FROM else SHIPPING


def total(items, coupon=None):
    amount = subtotal(items) - COUPONS.get(coupon, 0)
    return amount + shipping(amount)
