// The guide's code. It has no comments, since both languages show it. The tests run all of it.

const HOUR_MS = 3_600_000;

/** Where the node is, even below a proxy's path. */
const node = () => new URL(".", location.href).href.slice(0, -1);

/** A Beijing date that is on sale. */
const travelDate = () => new Date(Date.now() + (8 + 3 * 24) * HOUR_MS).toISOString().slice(0, 10);

const KEY = '-H "Authorization: Bearer $SEATWATCH_KEY"';

const me = () => `\
export SEATWATCH_KEY=swd_...
curl -sS ${node()}/v1/me ${KEY}`;

const place = () => `\
curl -sS ${node()}/v1/orders \\
  ${KEY} \\
  -H "Content-Type: application/json" \\
  -d '{
    "reference": "trial-${travelDate()}",
    "mode": "hold",
    "from": "北京南",
    "to": "上海虹桥",
    "dates": ["${travelDate()}"],
    "trains": ["G1", "G7"],
    "classes": ["second", "first"],
    "max_fare_fen": 120000,
    "passengers": [
      {"name": "测试甲", "id_type": "passport", "id_number": "E00000001"}
    ]
  }'`;

const read = () => `\
curl -sS ${node()}/v1/orders/$ID ${KEY}
curl -sS ${node()}/v1/orders/$ID/explain ${KEY}`;

const confirm = () => `curl -sS -X POST ${node()}/v1/orders/$ID/confirm ${KEY}`;

const feed = () => `curl -sS "${node()}/v1/events?limit=100&cursor=$CURSOR" ${KEY}`;

const problem = () => `\
{
  "type": "about:blank",
  "title": "Unprocessable Entity",
  "status": 422,
  "detail": "reference: is longer than 255 characters",
  "field": "reference",
  "code": "too_long",
  "args": {"limit": 255}
}`;

const webhook = () => `\
POST /your/path HTTP/1.1
content-type: application/json
webhook-id: …
webhook-timestamp: 1800414245
webhook-signature: v1,…

{
  "type": "order.ticketed",
  "timestamp": "2027-01-20T03:04:05Z",
  "data": {"order": {"id": "…", "reference": "…", "state": "ticketed", "tickets": […], …}}
}`;

const python = () => `\
import base64, hmac, json, os, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = base64.b64decode(os.environ["WEBHOOK_SECRET"].removeprefix("whsec_"))

def is_genuine(headers, body):
    sent_at = headers.get("webhook-timestamp", "")
    if not sent_at.isdecimal() or abs(time.time() - float(sent_at)) > 300:
        return False
    signed = f"{headers.get('webhook-id')}.{sent_at}.".encode() + body
    wanted = b"v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256"))
    given = headers.get("webhook-signature", "").encode().split()
    return any(hmac.compare_digest(one, wanted) for one in given)

class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        genuine = is_genuine(self.headers, body)
        if genuine:
            print(self.headers["webhook-id"], json.loads(body)["type"], flush=True)
        self.send_response(204 if genuine else 401)
        self.end_headers()

server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Receiver)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()`;

const javascript = () => `\
import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const KEY = Buffer.from(process.env.WEBHOOK_SECRET.replace("whsec_", ""), "base64");

function isGenuine(headers, body) {
  const sentAt = headers["webhook-timestamp"];
  if (!(Math.abs(Date.now() / 1000 - sentAt) <= 300)) return false;
  const mac = createHmac("sha256", KEY).update(\`\${headers["webhook-id"]}.\${sentAt}.\`);
  const wanted = Buffer.from(\`v1,\${mac.update(body).digest("base64")}\`);
  const given = (headers["webhook-signature"] ?? "").split(" ").map((one) => Buffer.from(one));
  return given.some((one) => one.length === wanted.length && timingSafeEqual(one, wanted));
}

const server = createServer(async (request, response) => {
  const body = await buffer(request).catch(() => "");
  const genuine = isGenuine(request.headers, body);
  if (genuine) console.log(request.headers["webhook-id"], JSON.parse(body).type);
  response.writeHead(genuine ? 204 : 401).end();
});
server.listen(process.env.PORT, "127.0.0.1", () => {
  console.log(\`http://127.0.0.1:\${server.address().port}\`);
});`;

export const examples = { me, place, read, confirm, feed, problem, webhook, python, javascript };
