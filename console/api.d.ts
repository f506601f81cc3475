// The parts of seatwatch's answers that the console reads. /openapi.json has the rest.
// What a node of an older release leaves out is optional: any node may answer a call.

declare namespace Api {
  interface Message {
    code: string;
    args?: Record<string, Argument>;
  }

  type Argument =
    | number
    | string
    | Argument[]
    | Message
    | { typed: string }
    | { word: string }
    | { field: string }
    | { station: string }
    | { time: string }
    | { fen: number };

  interface Catalogue {
    messages: Record<string, { args: string[]; en: string; zh: string }>;
    /** The Chinese for values and fields. */
    words: Record<string, string>;
  }

  interface Problem extends Partial<Message> {
    status: number;
    detail: string;
    field?: string;
  }

  type Role = "admin" | "agent" | "viewer";

  interface Me {
    name: string;
    role: Role | "distributor";
    node: string;
    /** Empty for a distributor. */
    distributors: string[];
    suppliers: string[];
    webhook_url: string | null;
    status: Status;
  }

  /** What stops tickets from being bought, as far as everyone may know. */
  interface Status {
    database_down: boolean;
    polling_paused: boolean;
    booking_paused: boolean;
    /** A distributor's own pause. */
    buying_paused: boolean;
    no_supplier: boolean;
    not_watching: boolean;
    closed_until: string | null;
    railway_paused_until: string | null;
  }

  interface Load {
    ready_shards: number;
    routes: number;
    orders: number;
    stale_routes: number;
  }

  interface Totals {
    polls: number;
    failed_polls: number;
    lateness_ms: number;
    grab_requests: number;
    tickets: number;
  }

  interface Node extends Load {
    id: string;
    /** Empty if none is set. */
    zone?: string;
    shards: number[];
    /** Those that it would take if their owners stopped. */
    standby_shards?: number[];
    draining: boolean;
    lookups_only: boolean;
    healthy: boolean;
    heartbeat_at: string;
    /** When it stopped, if nobody told it to. It is listed until it returns or is forgotten. */
    lost_at?: string | null;
    /** It lost shards by being slow, and gets none until it has been steady for a while. */
    recovering?: boolean;
    totals: Totals;
    /** Of the data that its release reads and writes. */
    format?: number;
  }

  interface Cluster {
    leader: string | null;
    coordination: "ok" | "degraded";
    shard_count: number;
    nodes: Node[];
    /** Known nodes of an older release, running or not. */
    outdated_nodes?: string[];
  }

  interface Paused {
    polling: boolean;
    booking: boolean;
    suppliers: string[];
  }

  interface Supplier {
    name: string;
    circuit_open: boolean;
    account_refused: boolean;
  }

  /** The span whose writes the database lost when it went back. */
  interface Loss {
    from: string | null;
    to: string;
    noticed_at: string;
    /** Nobody has paused booking for another reason, so reconciling may resume it. */
    is_only_pause?: boolean;
  }

  interface Overview {
    load: Load;
    rate: number;
    required_rate: number;
    /** Set while the railway's refusal pauses polls, or look-ups. */
    grab_paused_until: string | null;
    query_paused_until: string | null;
    paused: Paused;
    suppliers: Supplier[];
    /** The node's own sentence for each, by `KIND` or `KIND:NAME`. */
    incidents: Record<string, string>;
    incident_messages?: Record<string, Message>;
    lost?: Loss | null;
    /** The one that answers. */
    node?: string;
    /** When it last read the database. */
    as_of?: string | null;
    /** It cannot read the database now, so its figures are frozen. */
    stale?: boolean;
    closed_until?: string | null;
    /** The distributors whose webhooks fail. */
    failing_webhooks?: string[];
  }

  interface Departure {
    train: string;
    date: string;
  }

  interface Minute {
    at: string;
    /** A second, like `failed_polls` and `requests`. */
    polls: number;
    failed_polls: number;
    requests: number;
    /** The mean. */
    lateness_ms: number;
    tickets: number;
  }

  interface RouteFigures {
    period_ms: number | null;
    period_message: Message | null;
    from: string;
    to: string;
    date: string;
    orders: number;
    /** Null if it is not polled. */
    seats_now: number | null;
    seats_seen: number;
    seats_last_seen_at: string | null;
    tickets: number;
    opens_at: string | null;
  }

  interface Routes {
    routes: RouteFigures[];
    openings: RouteFigures[];
  }

  interface Operator {
    name: string;
    role: Role;
    disabled: boolean;
  }

  interface Override {
    from: string;
    to: string;
    date?: string;
    period_ms: number;
  }

  interface Frequency {
    period_ms: number;
    overrides: Override[];
    paused: Paused;
    effective_period_ms: number;
    slowest_period_ms: number;
    required_rate: number;
    /** The budget in force. */
    rate: number;
    /** Only if it is set over the settings file. */
    budget?: number;
  }

  interface Wish {
    berth?: string;
    seat?: string;
  }

  interface Passenger extends Wish {
    name: string;
    id_type: string;
    id_number: string;
    ticket: string;
  }

  interface Seat {
    coach: string | null;
    seat: string | null;
    berth?: string;
    /** This passenger's own, if the supplier gives one. */
    ticket_number?: string;
  }

  interface Offer {
    date: string;
    train: string;
    from: string;
    to: string;
    class: string;
    depart: string;
  }

  /** Where and when passengers really get on and off. A longer ride's offer covers more. */
  interface Ride extends Offer {
    /** Some trains change their number on the way. */
    board_train?: string;
    board: string;
    alight: string;
    board_at: string;
    alight_at?: string | null;
    /** What a longer ride adds, for the whole part. */
    extra_fen: number;
  }

  interface Ticket extends Offer {
    total_fen: number | null;
    seats: Seat[];
    supplier: string;
    hold_id: string;
    expires_at: string | null;
    ticket_number: string | null;
  }

  interface TicketPart extends Ticket, Ride {
    /** False while it is only held. */
    issued: boolean;
    issued_at?: string | null;
    /** Indexes into the order's list, in the order of `seats`. */
    passengers: number[];
  }

  /** The other ways home. In an amendment, null takes one away. */
  interface Options {
    split?: string | null;
    longer_ride?: { before: number; after: number; max_extra_fen: number } | null;
    /** Waits are in minutes. */
    transfer?: { via: string[]; min_wait: number; max_wait: number } | null;
    places?: string | null;
  }

  /** The trains, times and fares that suit an order. */
  interface Terms {
    dates: string[];
    trains: string[];
    exclude_trains: string[];
    train_types: string[];
    classes: string[];
    depart: string | null;
    arrive_by: string | null;
    max_fare_fen: number | null;
    deadline: string | null;
  }

  /** How it is bought, and the distributor's own texts. In an amendment, null takes one away. */
  interface Buying {
    waitlist?: boolean | null;
    suppliers?: string[] | null;
    metadata?: Record<string, string> | null;
  }

  interface Amendment extends Partial<Terms>, Options, Buying {
    passengers?: Passenger[];
  }

  interface OrderRequest extends Terms, Options, Buying {
    reference: string;
    mode: string;
    from: string[];
    to: string[];
    same_city: boolean;
    priority: number | null;
    seats?: number | null;
    passengers?: Passenger[];
  }

  interface Order extends OrderRequest {
    id: string;
    version: number;
    state: string;
    passengers: Passenger[];
    warnings: string[];
    ticket?: Ticket;
    tickets?: TicketPart[];
    waitlisted?: Entry;
    refunds?: Refund[];
    /** A supplier's latest, until a ticket is issued. */
    refusal?: Refusal;
    created_at: string;
    distributor?: string;
  }

  /** An order's latest entry in the railway's waitlist. */
  interface Entry {
    id: string;
    state: string;
    supplier: string;
    /** Best first. */
    choices: (Offer & { fare_fen: number | null })[];
    until: string;
    /** It is open, and is being withdrawn. */
    leaving: boolean;
  }

  interface Refusal {
    supplier: string;
    reason: string;
    /** An index into the order's list. */
    passenger: number | null;
    message: string | null;
  }

  interface Refund {
    id: string;
    /** The ticket's. */
    hold_id: string;
    passengers: number[];
    state: string;
    refund_fen: number | null;
    fee_fen: number | null;
    reason: string | null;
    at: string;
    /** It was made outside seatwatch, and recorded by an operator. */
    by_hand: boolean;
  }

  interface RefundEstimate {
    refund_fen: number;
    fee_fen: number;
  }

  interface SalesTotals {
    tickets: number;
    seats: number;
    sales_fen: number;
    refunds: number;
    refunded_seats: number;
    refund_fen: number;
    /** What was kept of refunded tickets. It is part of `net_fen`. */
    fee_fen: number;
    net_fen: number;
  }

  interface OrderCounts {
    placed: number;
    live: number;
    ticketed: number;
    partial: number;
    lost: number;
    cancelled: number;
    win_rate: number | null;
    mean_ms_to_ticket: number | null;
  }

  interface StatementLine extends Offer {
    kind: string;
    at: string;
    order_id: string;
    reference: string;
    distributor: string;
    supplier: string;
    from_name: string;
    to_name: string;
    hold_id: string;
    ticket_number: string | null;
    passengers: number;
    seats: Seat[];
    /** What a ticket cost, or a refund gave back. */
    amount_fen: number;
    fee_fen: number;
    /** Nobody stated the amount. */
    estimated: boolean;
  }

  interface Subtotal {
    name: string;
    totals: SalesTotals;
    orders?: OrderCounts;
  }

  interface Statement {
    from: string;
    to: string;
    complete: boolean;
    lines: StatementLine[];
    totals: SalesTotals;
    /** Null for one supplier's statement. */
    orders: OrderCounts | null;
    by_distributor: Subtotal[];
    by_supplier: Subtotal[];
  }

  interface SupplierFigures {
    name: string;
    waitlist: boolean;
    refunds: boolean;
    listing: boolean;
    answers: number;
    granted: number;
    win_rate: number | null;
    mean_answer_ms: number | null;
    totals: SalesTotals;
  }

  interface Finding {
    /** Its own id, whatever its kind. */
    hold_id: string;
    kind: string;
    supplier: string;
    order_id: string | null;
    detail: string;
    message?: Message;
  }

  interface ReconcileReport {
    since: string;
    at: string;
    compared: number;
    adopted: Finding[];
    released: Finding[];
    unexplained: Finding[];
    /** Findings beyond the first 1,000 of a list. */
    omitted: number;
    failed: { supplier: string; cause: string; message?: Message }[];
    skipped: string[];
  }

  interface Reconciliation {
    last: ReconcileReport | null;
    /** From any run, until a later one explains it or an operator dismisses it. */
    unexplained: Finding[];
    nightly_at: string | null;
    /** The loss that pauses booking now. */
    lost: Loss | null;
    last_loss: Loss | null;
    resume_after_loss: boolean;
    with_listing: string[];
    without_listing: string[];
  }

  interface OrderEvent {
    at: string;
    type: string;
    detail: string;
  }

  interface Verdict {
    train: string;
    reason: string;
    class?: string;
    count?: number;
    fare_fen?: number;
    ahead?: number;
  }

  interface RouteReport {
    from: string;
    to: string;
    date: string;
    status: string;
    until: string | null;
    observed_at: string | null;
    period_ms: number | null;
    last_error: string | null;
    trains: Verdict[];
  }

  interface PlanPart extends Ride {
    /** How many of the party are on it. */
    seats: number;
    /** How many are on sale. */
    count: number;
    fare_fen: number | null;
  }

  interface Alternative {
    kind: string;
    /** False if the order must be amended to take it. */
    asked: boolean;
    parts: PlanPart[];
    total_fen: number | null;
    extra_fen: number;
  }

  interface Note {
    kind: string;
    text: string;
  }

  interface Explanation {
    routes: RouteReport[];
    fallback_routes?: Pick<RouteReport, "from" | "to" | "date" | "observed_at">[];
    alternatives?: Alternative[];
    notes?: Note[];
  }

  interface Availability {
    count: number;
    more: boolean;
    fare_fen: number | null;
    berth_fares_fen?: Record<string, number>;
  }

  interface Station {
    code: string;
    name: string;
    city: string;
  }

  interface Train {
    train: string;
    from: string;
    to: string;
    depart: string;
    arrive: string;
    duration_min: number;
    status: string;
    sale_start?: string;
    seats: Record<string, Availability>;
  }

  interface Timetable {
    date: string;
    observed_at: string;
    stale: boolean;
    trains: Train[];
  }

  interface Hold {
    id: string;
    order_id: string;
    supplier: string;
    waiting_since: string | null;
    /** These three are null if its order is damaged. */
    stage?: string | null;
    reference?: string | null;
    distributor?: string | null;
  }

  /** The order of a hold that was resolved. Nothing if that order is damaged. */
  type Resolved = Order | null;

  /** A hold that no order waits on any more. */
  interface AbandonedHold {
    id: string;
    order_id: string;
    supplier: string;
    since: string;
    ticket_number: string | null;
    ticketed: boolean;
  }

  /** A withdrawal from the waitlist, or a refund, that its supplier has not answered. */
  interface FollowUp {
    id: string;
    order_id: string;
    supplier: string;
    task: string;
    since: string;
  }

  interface Holds {
    holds: Hold[];
    abandoned?: AbandonedHold[];
    follow_ups?: FollowUp[];
  }

  /** Until when a key or secret that was replaced is still in use. */
  interface Overlaps {
    previous_key_until?: string | null;
    previous_webhook_secret_until?: string | null;
  }

  interface Distributor extends Overlaps {
    name: string;
    webhook_url: string | null;
    max_priority: number;
    max_live_orders: number | null;
    disabled: boolean;
    buying_paused?: boolean;
    daily_limit_fen?: number | null;
    /** These two are kept only under a limit. */
    spent_today_fen?: number | null;
    reserved_fen?: number | null;
    /** Empty for all. */
    suppliers?: string[];
    extra_events?: string[];
  }

  /** Those that are new, which are shown once. */
  interface Credentials extends Overlaps {
    name: string;
    key?: string;
    webhook_secret?: string;
  }

  interface FailedWebhook {
    id: string;
    /** Empty if the stored event is damaged. */
    type: string;
    order_id: string | null;
    attempts: number;
    last_error: string;
    /** Nothing after a day of retries, after a 410, or with no URL to send to. */
    next_attempt_at: string | null;
  }

  interface AuditEntry {
    at: string;
    actor: string;
    action: string;
    detail: string;
    /** Who was authenticated. Null for a node, a distributor, or an old entry. */
    operator?: string | null;
    role?: Role | null;
    /** A sentence without its subject. */
    message?: Message;
    changes?: Message[];
  }
}

declare namespace OpenApi {
  interface Schema {
    $ref?: string;
    type?: string | string[];
    format?: string;
    description?: string;
    enum?: string[];
    items?: Schema;
    properties?: Record<string, Schema>;
    required?: string[];
    allOf?: Schema[];
    oneOf?: Schema[];
    minimum?: number;
    maximum?: number;
    example?: unknown;
  }

  interface Body {
    description?: string;
    content?: Record<string, { schema?: Schema }>;
  }

  interface Parameter {
    name: string;
    description?: string;
    required?: boolean;
    schema?: Schema;
  }

  interface Operation {
    summary?: string;
    description?: string;
    tags?: string[];
    security?: Record<string, string[]>[];
    parameters?: Parameter[];
    requestBody?: Body;
    responses: Record<string, Body>;
  }

  interface Spec {
    info: { title: string; version: string; description?: string };
    security?: Record<string, string[]>[];
    paths: Record<string, Record<string, Operation>>;
    components: { schemas: Record<string, Schema> };
  }
}
