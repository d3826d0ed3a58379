import unittest

from shop.orders import list_orders


class ListOrders(unittest.TestCase):
    def test_orders_come_by_id(self):
        self.assertEqual(list_orders([{"id": 2}, {"id": 1}]), [{"id": 1}, {"id": 2}])
