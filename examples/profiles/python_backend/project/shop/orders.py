def list_orders(orders):
    return sorted(orders, key=lambda order: order["id"])
