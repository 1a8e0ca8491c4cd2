"""At login, vouch for a customer with nothing but PyJWT. Their browser sends the token in place of the search key.

FLOORWALKER_TOKEN_KEY=... python sign_a_customers_token.py u17

`floorwalker keys SHOP` prints the token key. A back end that has the shop's folder can call `shop.token_for("u17")`.
"""

import os
import sys
import time

import jwt

claims = {"sub": sys.argv[1], "exp": int(time.time()) + 24 * 3600}
print(jwt.encode(claims, jwt.Key.load(os.environ["FLOORWALKER_TOKEN_KEY"], "HS256"), "HS256"))
