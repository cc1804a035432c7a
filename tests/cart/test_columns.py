import weakref

import numpy as np

from rbridge_trees.cart.columns import by_address


def test_the_addresses_keep_their_columns_alive_and_no_longer():
    column = np.arange(5.0)
    watcher, addresses = weakref.ref(column), by_address([column])
    del column
    assert addresses.tolist() == [watcher().ctypes.data]
    del addresses
    assert watcher() is None
