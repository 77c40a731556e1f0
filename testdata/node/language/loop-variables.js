// Each turn of a loop has variables of its own, however the last one ended.
const bodies = [
  'continue',
  '{let z=i;fs.push(()=>z);continue}',
  'try{continue}finally{fs.push(()=>i)}',
  'for(const q of [1]){fs.push(()=>q+i);continue L}',
  'switch(1){case 1:let w=i;fs.push(()=>w);continue}',
  'B:{let b=i;fs.push(()=>b);break B}',
  'try{let t=i;fs.push(()=>t);throw i}catch(e){fs.push(()=>e)}',
  'try{for(let j=i;;){fs.push(()=>j);throw 0}}catch{}',
  'for(let j=i;;j++){fs.push(()=>j);break}',
  '{class C{static v=i};fs.push(()=>C.v);continue}',
  '{function h(){return i};fs.push(h);continue}',
  'try{for(const j of [i]){fs.push(()=>j);throw 0}}catch{}',
  'try{try{let u=i;fs.push(()=>u);throw 0}finally{}}catch{}',
  'try{throw i}catch(e){fs.push(()=>e);continue}',
  'try{let u=i;fs.push(()=>u);continue}finally{}',
];
const heads = [
  'L:for(let i=0;i<3;i++){#}',
  'L:for(let i=0;i<3;){i++;#}',
  'L:for(let i=0;;i++){if(i>2)break;#}',
  'L:for(const i of [0,1,2]){#}',
  'L:for(const i in [0,1,2]){#}',
  'let n=0;fs.push(()=>n);L:while(n<3){const i=n++;#}',
  'let n=0;fs.push(()=>n);L:do{let i=n++;#}while(n<3)',
  'let i;L:for(i=0;i<3;i++){#}',
  'L:for(var i=0;i<3;i++){#}',
  'L:for(let [i,m]=[0,5];i<3;i++,m++){fs.push(()=>m);#}',
];
for (const head of heads) {
  const results = bodies.map((body) => Function(`const fs=[];{${head.replace('#', `fs.push(()=>i);${body}`)}};return fs.map(f=>f()).join('')`)());
  console.log(head, ...results);
}
console.log((0, eval)(`{
  const log = [], resource = (name) => ({ [Symbol.dispose]: () => log.push(name) });
  let n = 0;
  for (using a = resource('head'); n < 3; n++) { using b = resource(n); log.push('turn'); if (n < 2) continue; break; }
  log.join();
}`));
