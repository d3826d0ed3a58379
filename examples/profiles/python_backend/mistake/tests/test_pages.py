import unittest

from shop.orders import list_orders

ORDERS = [{"id": 1}, {"id": 2}, {"id": 3}]


class Pages(unittest.TestCase):
    def test_page_one_starts_with_the_first_order(self):
        self.assertEqual(list_orders(ORDERS, page=1, size=2), ORDERS[:2])

    def test_a_page_past_the_end_is_empty(self):
        self.assertEqual(list_orders(ORDERS, page=3, size=2), [])
