"""The JSON API. `server.routing` describes how a handler's parameters are bound."""

from floorwalker.server.routes import admin, conversations, health, products, rules

ROUTES = [route for module in (conversations, products, admin, rules, health) for route in module.router.routes]
