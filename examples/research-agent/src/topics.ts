export interface Topic {
  question: string;
  query: string;
  findings: string[];
}

/** Invented for the simulation, figures included. */
export const TOPICS: readonly Topic[] = [
  {
    question: 'How are heat pump sales developing in northern Europe?',
    query: 'heat pump sales northern Europe',
    findings: [
      'Sales recovered over the past year after two years of decline, led by air-to-water units.',
      'The ratio of electricity to gas prices explains more of the difference between countries than subsidies do.',
      'Installers report waiting times of six to ten weeks, about half of what they were at the peak.',
      'Replacement of older units now makes up close to a third of the market.',
    ],
  },
  {
    question: 'Should we move our warehouse fleet from lead-acid to lithium batteries?',
    query: 'forklift lithium vs lead-acid total cost',
    findings: [
      'Lithium packs cost two to three times as much to buy, and last about three times as many cycles.',
      'Charging during breaks removes the need for spare batteries and a battery room.',
      'The payback period is under three years for sites with several shifts, and rarely reached with one.',
      'Insurers increasingly ask for a separate fire assessment of the charging area.',
    ],
  },
  {
    question: 'What do the new packaging rules mean for a mid-sized online retailer?',
    query: 'packaging regulation e-commerce obligations',
    findings: [
      'Empty space in shipping boxes will be capped, which affects retailers with few box sizes most.',
      'Sellers must register in every country that they ship to, or appoint a representative there.',
      'Fees will be graded by recyclability, so laminated mailers become markedly dearer.',
      'Most duties are phased in over four years, with labelling first.',
    ],
  },
  {
    question: 'Summarise the evidence on four-day work weeks in customer support teams.',
    query: 'four-day week trial customer support results',
    findings: [
      'Trials report lower staff turnover and fewer sick days, though the firms chose to take part.',
      'Teams that kept five-day cover with staggered shifts saw no change in response times.',
      'Tickets closed per hour rose by less than the fifth needed to make up the lost day.',
      'Few studies followed teams for more than a year.',
    ],
  },
  {
    question: 'Which risks should we watch in the cocoa supply chain next season?',
    query: 'cocoa supply outlook risks',
    findings: [
      'Ageing trees and swollen shoot disease keep West African yields below their ten-year average.',
      'Grinders hold unusually low stocks, so a weak main crop would reach prices quickly.',
      'Traceability rules may split the market into compliant and non-compliant beans.',
      'New plantings in South America will not add much volume for another three years.',
    ],
  },
  {
    question: 'Is usage-based pricing still gaining ground among developer tools?',
    query: 'usage-based pricing developer tools trend',
    findings: [
      'Most vendors now combine a platform fee with metered use, rather than charging for use alone.',
      'Buyers name unpredictable bills as their main objection, and ask for spending caps.',
      'Revenue from existing customers grows faster under metering, but also falls faster in a downturn.',
      'Prepaid credits have become the usual way to charge for model-backed features.',
    ],
  },
];
