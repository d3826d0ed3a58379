def list_orders(orders, page=1, size=50):
    start = (page - 1) * size
    return sorted(orders, key=lambda order: order["id"])[start : start + size]
