import { writeFileSync } from 'node:fs';
import * as d3 from 'd3';
import { parseHTML } from 'linkedom';

const { document } = parseHTML('<html><body></body></html>');
const svg = d3.select(document.body).append('svg').attr('xmlns', 'http://www.w3.org/2000/svg')
  .attr('viewBox', '0 0 700 320').attr('font-family', 'sans-serif');
const days = d3.range(60).map((i) => [new Date(Date.UTC(2025, 0, 1 + i)), 8 * Math.sin(i / 7) + i / 6]);
const x = d3.scaleUtc(d3.extent(days, ([day]) => day), [50, 430]);
const y = d3.scaleLinear([-5, 20], [280, 40]);
const fade = svg.append('defs').append('linearGradient').attr('id', 'fade').attr('x2', 0).attr('y2', 1);
fade.append('stop').attr('stop-color', 'steelblue');
fade.append('stop').attr('offset', '100%').attr('stop-color', 'steelblue').attr('stop-opacity', 0);
svg.append('path').attr('fill', 'url(#fade)').attr('d', d3.area(([day]) => x(day), 280, ([, t]) => y(t))(days));
svg.append('path').attr('fill', 'none').attr('stroke', 'navy').attr('stroke-width', 2).attr('stroke-dasharray', '6 3')
  .attr('d', d3.line(([day]) => x(day), ([, t]) => y(t)).curve(d3.curveCatmullRom)(days));
svg.append('g').attr('transform', 'translate(0,280)').call(d3.axisBottom(x).ticks(5));
svg.append('g').attr('transform', 'translate(50,0)').call(d3.axisLeft(y));
svg.append('text').attr('x', 50).attr('y', 24).style('font-weight', 'bold').attr('font-size', 16)
  .text('Temperature in Zürich (°C)');

const arc = d3.arc().innerRadius(45).outerRadius(105).cornerRadius(4).padAngle(0.02);
const slices = svg.append('g').attr('transform', 'translate(570,160)').selectAll('g')
  .data(d3.pie().value(([, count]) => count)([['Sun', 34], ['Cloud', 14], ['Rain', 8], ['Snow', 4]])).join('g');
slices.append('path').attr('d', arc).attr('fill', (_, i) => d3.schemeTableau10[i + 1]);
slices.append('text').attr('transform', (slice) => `translate(${arc.centroid(slice)})`).attr('dy', '0.35em')
  .attr('text-anchor', 'middle').attr('font-size', 12).text((slice) => slice.data[0]);
writeFileSync('weather.svg', svg.node().outerHTML);
