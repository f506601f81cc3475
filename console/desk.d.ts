// The answers that only the service desk reads. This extends the namespace of api.d.ts.

declare namespace Api {
  interface Stations {
    from: string[];
    to: string[];
    same_city: boolean;
  }

  interface Amendment extends Partial<Stations> {
    reason?: string;
  }

  interface Order {
    /** One for each of `warnings`. */
    warning_messages?: Message[];
    /** Given with the latest cancel or amendment. */
    reason?: string | null;
    suspended_trains?: { train: string; date: string }[];
  }

  interface OrderEvent {
    message?: Message;
  }

  type OrderSearch = Record<string, string | string[]>;

  interface OrderPage {
    orders: Order[];
    next_cursor: string | null;
    /** False while stored orders are still being indexed. */
    complete: boolean;
  }

  /** What became of one order of a batch. A dry run gives no `order`. */
  interface BatchResult {
    status: number;
    order?: Order;
    problem?: Problem;
  }

  interface FileRow {
    row: number;
    order?: OrderRequest;
    problem?: Problem;
  }

  interface FileContent {
    rows: FileRow[];
    notices: { text: string; message?: Message }[];
  }

  interface Explanation {
    summary_message?: Message;
    /** False during a pause, or with no supplier to ask. */
    can_buy?: boolean;
    /** For an order that ended without a ticket. */
    seen?: Sighting[];
  }

  interface Sighting extends Offer {
    count: number;
    fare_fen: number | null;
    at: string;
    /** Null if it fitted. */
    mismatch: string | null;
  }

  interface Note {
    message?: Message;
  }

  interface RouteReport {
    last_error_message?: Message;
    period_message?: Message | null;
  }

  interface Verdict {
    from?: string;
    to?: string;
    refusal?: Pick<Refusal, "supplier" | "reason" | "message">;
    sale_start?: string;
  }

  interface Timetable {
    /** How many more `same_city` would list. */
    other_trains?: number;
  }
}
