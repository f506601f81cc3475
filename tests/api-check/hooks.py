"""Steers generated requests to stations and orders that exist, and away from other hosts."""

import os
import zlib
from typing import Any

import schemathesis
from schemathesis import Case, HookContext, Response

DATE = os.environ["TRAVEL_DATE"]
TRIP = {"from": "VNP", "to": "AOH"}
PASSENGER = {"name": "测试甲", "id_type": "passport", "id_number": "E00000001"}
TICKETED = os.environ["TICKETED_ORDER"]
order_ids = [os.environ["WATCHING_ORDER"]]


@schemathesis.hook
def before_call(context: HookContext, case: Case[Any], **kwargs: object) -> None:
    # A missing body is an object that prints its address, which differs from run to run.
    fields = case.body if isinstance(case.body, dict) else None
    coin = zlib.crc32(ascii((case.path_parameters, case.query, fields)).encode())
    if case.meta and case.meta.generation.mode.is_positive and coin % 2:
        make_plausible(case, coin // 2)
    # The API reads an empty parameter as an absent one, which a schema cannot say.
    if isinstance(case.query, dict) and "" in case.query.values():
        case.query = {name: value for name, value in case.query.items() if value != ""}
    # The node posts to this URL, so it must never be a generated one.
    if isinstance(case.body, dict) and isinstance(case.body.get("webhook_url"), str):
        case.body["webhook_url"] = os.environ["INBOX"]
    if isinstance(case.body, (bytes, str)) and "webhook_url" in ascii(case.body):
        case.body = b"{"


@schemathesis.hook
def after_call(context: HookContext, case: Case[Any], response: Response) -> None:
    if response.status_code == 201 and case.path.endswith("/orders"):
        order_ids.append(response.json()["id"])


def make_plausible(case: Case[Any], coin: int) -> None:
    """Random text never names a station or an order, so it would only ever see refusals."""
    if "/orders/{id}" in case.path:
        wants_ticket = "refund" in case.path or coin % 3 == 0
        case.path_parameters["id"] = TICKETED if wants_ticket else order_ids[coin % len(order_ids)]
    if case.path.startswith("/v1/admin/distributors/{name}"):
        case.path_parameters["name"] = "acme"
    if case.path.startswith("/v1/admin/operators/{name}"):
        case.path_parameters["name"] = "agent"
    if case.path == "/v1/seats":
        case.query = {**TRIP, "date": DATE}
    if not isinstance(case.body, dict):
        return
    if case.path == "/v1/orders/bulk":
        case.body.update(ids=[TICKETED, *order_ids[-2:]], reason="api-check")
    if case.path.endswith(("/orders", "/orders/batch")):
        orders: Any = case.body.get("orders", [case.body])
        for order in orders:
            for field in list(order)[coin % 3 :]:
                if field not in ("reference", "mode"):
                    del order[field]
            order.update(TRIP, dates=[DATE], classes=["second"], passengers=[PASSENGER])
