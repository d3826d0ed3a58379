import unittest

from revenue import revenue_by_country


class Revenue(unittest.TestCase):
    def test_a_repeated_order_counts_once(self):
        order = {"id": 1, "country": "DE", "cents": 250}
        self.assertEqual(revenue_by_country([order, order]), {"Germany": 250})
