// The grammar of `.rules` files: ISLE's, with Skerry's forms added.
//
// The parser is run on one definition at a time. Its tokens come from lexer.cpp, where a word is
// a keyword only directly after an opening parenthesis, so keywords stay usable as names. Every
// child has a label: the syntax tree is built from those, with no parse tree.
parser grammar RulesParser;

tokens {
  LPAREN, RPAREN, AT, INTEGER, BITS, STRING, CONSTANT, SYMBOL, NAME,
  // Keywords at the head of a definition.
  TYPE, DECL, RULE, EXTRACTOR, EXTERN, CONVERT, ATTR, SPEC, DEFMACRO, STATE, MODEL, FORM,
  ANALYSIS, INSTANTIATE, IMPORT, IR, IRTYPE, CLASS, REPRESENT, SCRATCH, OP, FN, LEMMA, TEST, FOR,
  // Keywords inside a definition.
  PRIMITIVE, ENUM, STRUCT, AND, LET, IF, IF_LET, WHERE, EVAL, ASSUME, SWITCH, WITH, MATCH, MACRO,
  FOLD, USING,
  // Keywords at the head of a theory's definitions.
  AXIOM, RULESET, APPROXIMATE, TERM, SKETCH, GOAL, THEOREM, PROOF, REJECT
}

definition
  : LPAREN
    ( type_=typeDefinition | decl=declaration | rule_=ruleDefinition | extractor=extractorDefinition
    | op=operatorDefinition | fn=functionDefinition | test=testDefinition | repeat=forDefinition
    | lemma=lemmaDefinition | simple=simpleDefinition | annotation=annotationDefinition )
    RPAREN
  ;

// ISLE's core.

typeDefinition
  : TYPE id=name modifiers+=name* LPAREN
    ( kind=PRIMITIVE host=name | kind=ENUM variants+=variant* | kind=STRUCT members=fields ) RPAREN
  ;
variant : id=name | LPAREN id=name members=fields RPAREN ;
fields : ( LPAREN names+=name sorts+=name RPAREN )+ | sorts+=name* ;

// The last word is the term's name. Those before it are `pure`, `multi`, `partial` and `rec`.
declaration : DECL words+=name+ LPAREN parameters+=name* RPAREN result=name ;

extractorDefinition : EXTRACTOR LPAREN id=name parameters+=name* RPAREN body=pattern ;

// The only arrow is `<=>`.
ruleDefinition
  : kind=( RULE | AXIOM ) id=name? priority=INTEGER? left=pattern guards+=guard* arrow=SYMBOL?
    right=expression
  ;

guard
  : LPAREN
    ( kind=IF_LET left=pattern right=expression | kind=IF right=expression
    | kind=( WHERE | USING ) conditions+=spec+ | kind=ASSUME reason=STRING )
    RPAREN
  ;

pattern
  : atom=( INTEGER | CONSTANT )
  | atom=NAME ( AT inner=pattern )?
  | LPAREN head=~( LPAREN | RPAREN | AT | INTEGER | BITS | STRING | SYMBOL | IF_LET )
    arguments+=pattern* RPAREN
  ;

expression
  : atom=( INTEGER | CONSTANT | NAME )
  | LPAREN
    ( head=LET LPAREN ( LPAREN names+=name sorts+=name values+=expression RPAREN )* RPAREN
      body=expression
    | head=EVAL computed=spec
    | head=( NAME | CONSTANT | PRIMITIVE | ENUM | STRUCT | AND | SWITCH | WITH | MATCH | MACRO
           | FOLD ) arguments+=expression* )
    RPAREN
  ;

// Definitions that are a keyword and a list of words.
simpleDefinition
  : kind=( EXTERN | CONVERT | IR | CLASS | REPRESENT | RULESET ) words+=name+
  | kind=IMPORT ( words+=name | path=STRING )
  ;

// Skerry's forms.

operatorDefinition
  : OP id=name LPAREN parameters+=binding* RPAREN
    ( results+=name | LPAREN results+=name* RPAREN ) clauses+=clause*
  ;
functionDefinition : FN id=name LPAREN parameters+=binding* RPAREN result=spec body=spec ;
lemmaDefinition : LEMMA id=name LPAREN parameters+=binding* RPAREN body=spec ;
testDefinition : TEST input=expression expected=expression? ;

// The definitions are parsed again for each row, with its entries in place of the variables.
forDefinition
  : FOR ( variables+=name | list=LPAREN variables+=name+ RPAREN ) LPAREN rows+=sexpr+ RPAREN
    body+=sexpr+
  ;
sexpr : ~( LPAREN | RPAREN ) | LPAREN parts+=sexpr* RPAREN ;

// Verification annotations, and the forms that give a model.

annotationDefinition
  : kind=ATTR words+=name+ clauses+=clause*
  | kind=( APPROXIMATE | REJECT | TERM | SKETCH ) words+=name body=spec
  | kind=( GOAL | THEOREM | PROOF ) words+=name clauses+=clause+
  | kind=SPEC LPAREN words+=name+ RPAREN clauses+=clause*
  | kind=DEFMACRO LPAREN words+=name+ RPAREN body=spec
  | kind=( STATE | MODEL ) words+=name clauses+=clause+
  | kind=FORM words+=name signatures+=signature*
  | kind=INSTANTIATE words+=name ( words+=name clauses+=clause* | signatures+=signature* )
  | kind=IRTYPE ( words+=name | LPAREN words+=name clauses+=clause+ RPAREN ) words+=name body=spec
  | kind=ANALYSIS words+=name LPAREN parameters+=binding* RPAREN clauses+=clause*
  | kind=SCRATCH words+=name body=spec
  ;
signature : LPAREN arguments=clause result=clause RPAREN ;
clause : LPAREN id=name arguments+=spec* RPAREN ;
binding : LPAREN id=name value=spec RPAREN ;

// Expressions of the specification language. Models, such as `(bv 8)`, have the same shape.
spec
  : atom=( INTEGER | BITS | STRING | CONSTANT | NAME | SYMBOL )
  | LPAREN
    ( head=LET LPAREN bindings+=binding* RPAREN arguments+=spec
    | head=( WITH | MACRO ) LPAREN names+=name* RPAREN arguments+=spec
    | head=STRUCT bindings+=binding*
    | head=SWITCH arguments+=spec ( LPAREN arguments+=spec arguments+=spec RPAREN )*
    | head=MATCH arguments+=spec arms+=arm*
    | head=FOLD LPAREN names+=name arguments+=spec RPAREN bindings+=binding arguments+=spec
    | head=( NAME | SYMBOL | AND | IF | PRIMITIVE | ENUM | WHERE | EVAL | ASSUME | USING )
      arguments+=spec* )
    RPAREN
  ;
arm : LPAREN LPAREN names+=name+ RPAREN body=spec RPAREN ;

name : ~( LPAREN | RPAREN | AT | INTEGER | BITS | STRING | SYMBOL | IF_LET ) ;
