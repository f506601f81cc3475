//! Routes on which orders wait, seats come back, and rivals take them.

use std::{fmt, time::Duration};

use itertools::Itertools;

use crate::{
    dice::Dice,
    domain::{
        calendar::Time,
        railway::route::{Pair, Route},
    },
};

/// 08:00 in Beijing.
pub const START: Time = Time(1_800_835_200_000);
/// Rates change only between steps.
pub const STEP: Duration = Duration::from_secs(5);
const DATES: usize = 10;
const TRAINS: usize = 10;
/// A burst lasts this part of the run on average, and takes up a tenth of its route's time.
const BURST: f64 = 1.0 / 48.0;

#[derive(Clone, Copy)]
pub struct Size {
    routes: usize,
    orders: f64,
    /// Requests a second.
    pub budget: f64,
    pub set_period: Duration,
    seats_a_second: f64,
    /// The mean time until a rival takes a seat, in seconds.
    pub seat_life: f64,
    minutes: u32,
    /// Fewer seats make for more noise, and so need more runs.
    pub runs: u64,
}

impl Size {
    pub const ALL: [Self; 2] = [
        Self {
            routes: 1000,
            orders: 200_000.0,
            budget: 200.0,
            set_period: Duration::from_millis(200),
            seats_a_second: 50.0,
            seat_life: 3.0,
            minutes: 20,
            runs: 2,
        },
        Self {
            routes: 80,
            orders: 4000.0,
            budget: 4.0,
            set_period: Duration::from_secs(1),
            seats_a_second: 0.05,
            seat_life: 10.0,
            minutes: 480,
            runs: 16,
        },
    ];

    pub fn steps(self) -> u32 {
        self.minutes * 60 / STEP.as_secs() as u32
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { routes, orders, budget, seats_a_second, seat_life, minutes, .. } = self;
        write!(
            out,
            "{orders} orders on {routes} routes for {minutes} minutes, {budget} requests and \
             {seats_a_second} seats a second, which last {seat_life} s"
        )
    }
}

#[derive(Clone, Copy, PartialEq, strum::VariantArray, strum::Display)]
pub enum Returns {
    #[strum(to_string = "In step with demand")]
    InStep,
    #[strum(to_string = "Evenly")]
    Even,
    #[strum(to_string = "Against demand")]
    Against,
    #[strum(to_string = "In bursts near departure")]
    Bursts,
    #[strum(to_string = "Elsewhere from midday")]
    Shifting,
    #[strum(to_string = "On a tenth of equal routes")]
    OnAFew,
    #[strum(to_string = "Evenly on equal routes")]
    AllAlike,
}

pub struct Market {
    pub size: Size,
    returns: Returns,
    /// Polling never rolls them, so every policy meets the same seats.
    dice: Dice,
    /// Sorted.
    pub routes: Vec<Route>,
    pub orders: Vec<u32>,
    /// Seats a second. Only the oracle may read them.
    pub rates: Vec<f64>,
    seats: Vec<Vec<Seat>>,
}

struct Seat {
    train: usize,
    from: Time,
    until: Time,
}

impl Market {
    /// Demand is Zipf 1.0, unless the routes are equal.
    pub fn new(seed: u64, size: Size, returns: Returns) -> Self {
        let mut dice = Dice(seed);
        let routes = (0..size.routes).map(route).collect_vec();
        let ranks = shuffled((1..=size.routes).map(|rank| rank as f64), &mut dice);
        let are_equal = matches!(returns, Returns::OnAFew | Returns::AllAlike);
        let demand = ranks.iter().map(|rank| if are_equal { 1.0 } else { rank.recip() });
        let odds = |rank: &f64| match returns {
            Returns::InStep => rank.recip(),
            // Any steeper, and the quietest routes would run out of orders at once.
            Returns::Against => *rank,
            Returns::OnAFew => f64::from(*rank <= size.routes as f64 / 10.0),
            Returns::Even | Returns::AllAlike | Returns::Bursts | Returns::Shifting => 1.0,
        };
        // With fewer, a few routes would fill all their orders however they were polled.
        let orders = size.orders * if returns == Returns::OnAFew { 5.0 } else { 1.0 };
        Self {
            orders: share(orders, demand).iter().map(|part| part.ceil() as u32).collect(),
            rates: share(size.seats_a_second, ranks.iter().map(odds)),
            seats: routes.iter().map(|_| Vec::new()).collect(),
            size,
            returns,
            dice,
            routes,
        }
    }

    /// Sets the rates of a step, and draws the seats that come back in it.
    pub fn begin_step(&mut self, step: u32) {
        match self.returns {
            Returns::Bursts => self.burst(step),
            Returns::Shifting if step.is_multiple_of(self.size.steps() / 2) => {
                let odds = (0..self.routes.len()).map(|n| if n % 5 == 0 { 16.0 } else { 1.0 });
                self.rates = shuffled(share(self.size.seats_a_second, odds), &mut self.dice);
            }
            _ => {}
        }
        let start = START + STEP * step;
        let after = |seconds: f64| start + Duration::from_secs_f64(seconds);
        for (seats, rate) in self.seats.iter_mut().zip(&self.rates).filter(|(_, rate)| **rate > 0.0)
        {
            let mut at = self.dice.wait(rate.recip());
            while at < STEP.as_secs_f64() {
                let until = after(at + self.dice.wait(self.size.seat_life));
                seats.push(Seat { train: self.dice.below(TRAINS), from: after(at), until });
                at += self.dice.wait(rate.recip());
            }
        }
    }

    /// Today's and tomorrow's routes get four fifths of all seats, nearly all of them in bursts.
    fn burst(&mut self, step: u32) {
        let calm = self.size.seats_a_second / self.routes.len() as f64 / 5.0;
        let ends = 1.0 / (BURST * f64::from(self.size.steps()));
        for (route, rate) in self.routes.iter().zip(&mut self.rates) {
            let chance = match *rate > calm {
                _ if route.date > START.day().plus(1) => 0.0,
                _ if step == 0 => 0.1,
                true => 1.0 - ends,
                false => ends / 9.0,
            };
            *rate = if self.dice.fraction() < chance { calm * 201.0 } else { calm };
        }
    }

    /// Each seat on show fills an order at once. Returns the tickets, and on how many trains.
    pub fn poll(&mut self, route: usize, now: Time) -> (u32, usize) {
        let came = self.seats[route].extract_if(.., |seat| seat.from <= now);
        let shown = came.filter(|seat| now < seat.until).map(|seat| seat.train).collect_vec();
        let tickets = self.orders[route].min(shown.len() as u32);
        self.orders[route] -= tickets;
        (tickets, shown.iter().unique().count())
    }
}

fn route(number: usize) -> Route {
    let letter = |place: usize| char::from(b'A' + (place % 26) as u8);
    let code = |text: String| text.parse().expect("three letters");
    let city = number / DATES;
    let pair = Pair {
        from: code("AAA".into()),
        to: code(format!("Q{}{}", letter(city / 26), letter(city))),
    };
    Route { pair, date: START.day().plus((number % DATES) as i32) }
}

fn share(total: f64, odds: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let sum: f64 = odds.clone().sum();
    odds.map(|one| total * one / sum).collect()
}

fn shuffled(values: impl IntoIterator<Item = f64>, dice: &mut Dice) -> Vec<f64> {
    values.into_iter().sorted_by_cached_key(|_| dice.roll()).collect()
}
